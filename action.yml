name: gdpilot
description: Check a Godot 4 project, run its tests and keep the report.

inputs:
  project:
    description: The folder that holds project.godot.
    default: "."
  godot-version:
    description: Such as 4.6.3. By default, the newest patch of the project's version.
    default: ""
  check:
    description: Whether to run `gdpilot check`. Of several shards, only the first does.
    default: "true"
  tests:
    description: Whether to run `gdpilot test`.
    default: "true"
  test-args:
    description: More arguments for `gdpilot test`, such as --smoke, separated by spaces or lines.
    default: ""
  shard:
    description: The part of the tests to run, as I/N.
    default: "1/1"
  artifact:
    description: The name of the uploaded report. By default it is unique to the job.
    default: ""

outputs:
  reports:
    description: The folder with junit.xml, report.html and tests.json.
    value: ${{ steps.prepare.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Prepare
      id: prepare
      shell: bash
      run: |
        echo "$RUNNER_TEMP/gdpilot/bin" >> "$GITHUB_PATH"
        cd "$GITHUB_ACTION_PATH"
        source=$(find Cargo.toml Cargo.lock crates -type f | sort | xargs cat | git hash-object --stdin)
        {
          echo "source=$source"
          echo "reports=$RUNNER_TEMP/gdpilot-reports"
          command -v gdpilot > /dev/null || echo "missing=true"
        } >> "$GITHUB_OUTPUT"

    - name: Restore gdpilot
      id: cache
      if: steps.prepare.outputs.missing
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/gdpilot
        key: gdpilot-${{ runner.os }}-${{ runner.arch }}-${{ steps.prepare.outputs.source }}

    - name: Build gdpilot
      if: steps.prepare.outputs.missing && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        rustup toolchain install "$rust" --profile minimal --no-self-update
        cargo "+$rust" install --locked --path crates/gdpilot --root "$RUNNER_TEMP/gdpilot"

    # Saved now, since a job with failed tests saves nothing at its end.
    - name: Save gdpilot
      if: steps.prepare.outputs.missing && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/gdpilot
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - name: Install Godot and a display
      id: engine
      shell: bash
      working-directory: ${{ inputs.project }}
      env:
        VERSION: ${{ inputs.godot-version }}
      run: |
        if [ -z "${GDPILOT_GODOT:-}" ]; then
          reply=$(gdpilot engine install ${VERSION:+"$VERSION"} --parts editor) || { echo "$reply"; exit 1; }
          GDPILOT_GODOT=$(jq -r .data.editor <<< "$reply" | tr -d '\r')
          export GDPILOT_GODOT
          echo "GDPILOT_GODOT=$GDPILOT_GODOT" >> "$GITHUB_ENV"
        fi
        fix=$({ gdpilot doctor || true; } | jq -r '.data.checks[] | select(.name == "virtual_display") | .fix // ""')
        bash -c "$fix"
        gdpilot doctor --format plain

    - name: Check
      if: inputs.check == 'true' && startsWith(inputs.shard, '1/')
      shell: bash
      working-directory: ${{ inputs.project }}
      run: gdpilot check --report github --timeout 3600

    - name: Test
      id: test
      if: ${{ !cancelled() && steps.engine.outcome == 'success' && inputs.tests == 'true' }}
      shell: bash
      working-directory: ${{ inputs.project }}
      env:
        ARGS: ${{ inputs.test-args }}
        REPORTS: ${{ steps.prepare.outputs.reports }}
        SHARD: ${{ inputs.shard }}
      run: |
        rm -rf "$REPORTS" && mkdir -p "$REPORTS"
        echo "artifact=gdpilot-$GITHUB_JOB-$RUNNER_OS-${SHARD/\//-of-}-$RANDOM" >> "$GITHUB_OUTPUT"
        read -r -a args <<< "${ARGS//$'\n'/ }"
        status=0
        gdpilot test --shard "$SHARD" --junit "$REPORTS/junit.xml" --html "$REPORTS/report.html" \
          "${args[@]}" --format json > "$REPORTS/tests.json" || status=$?
        jq -r -f "$GITHUB_ACTION_PATH/.github/summary.jq" "$REPORTS/tests.json" | tee -a "$GITHUB_STEP_SUMMARY"
        exit "$status"

    - name: Upload the report
      if: ${{ !cancelled() && steps.test.outputs.artifact }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact || steps.test.outputs.artifact }}
        path: ${{ steps.prepare.outputs.reports }}

    - name: Stop
      if: always() && steps.engine.outcome == 'success'
      shell: bash
      working-directory: ${{ inputs.project }}
      run: gdpilot stop
