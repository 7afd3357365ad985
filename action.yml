name: Set up cavok
description: Builds cavok from this action's own source, installs Mesa's CPU driver, and puts cavok on the PATH.
runs:
  using: composite
  steps:
    - name: Install a Vulkan driver
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/ensure-driver.sh"'
    - name: Hash the source
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock build.rs src shaders scripts scenes/starter -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "hash=${hash%% *}" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/cavok
        key: cavok-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - name: Build
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        rustup toolchain install 1.100 --profile minimal
        cargo +1.100 install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/cavok"
    - name: Check
      shell: bash
      run: |
        echo "$RUNNER_TEMP/cavok/bin" >> "$GITHUB_PATH"
        "$RUNNER_TEMP/cavok/bin/cavok" doctor
