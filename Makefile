.PHONY: demo test gallery bench driver

demo: driver
	cargo run --release --locked -- render scenes/weather/scene.json -o out/demo

test: driver
	cargo test --release --locked
	cargo run --release --locked -- test tests/scenes

gallery: driver
	for name in gallery weather railway room valley land robot effects tunnel glass; do \
		cargo run --release --locked -- render scenes/gallery/$$name.json -o docs/images --report out/$$name.report.json --resume || exit; \
	done

bench: driver
	cargo bench --locked

driver:
	@scripts/ensure-driver.sh
