.PHONY: demo test bench driver

demo: driver
	cargo run --release --locked -- render scenes/showcase/scene.json -o out/demo

test: driver
	cargo test --release --locked

bench: driver
	cargo bench --locked

driver:
	@scripts/ensure-driver.sh
