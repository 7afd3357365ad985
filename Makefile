.PHONY: demo test gallery bench driver

demo: driver
	cargo run --release --locked -- render scenes/weather/scene.json -o out/demo

test: driver
	cargo test --release --locked
	cargo run --release --locked -- test tests/scenes

gallery: driver
	cargo run --release --locked -- render scenes/gallery/gallery.json -o docs/images --report out/gallery.report.json --resume
	cargo run --release --locked -- render scenes/gallery/weather.json -o docs/images --report out/weather.report.json --resume

bench: driver
	cargo bench --locked

driver:
	@scripts/ensure-driver.sh
