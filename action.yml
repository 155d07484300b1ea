name: ragas-action
description: Tells a pull request whether it made a RAG application worse, and where.
branding: {icon: activity, color: purple}

inputs:
  config:
    description: The config file, from the top of the workspace.
    default: ragas.yml
  github-token:
    description: Reads and writes the data branch, the comment and the status. The application never gets it.
    default: ${{ github.token }}
  name:
    description: Keeps the comment, status, cache and baseline apart from other runs of the same config.
    default: ""
  mode:
    description: "`run` scores. `merge` joins shards. `publish` only posts a result that another job made."
    default: run
  record:
    description: "`true` records the baseline and `false` gates. `auto` records on a push to the default branch."
    default: auto
  shard:
    description: "`I/N` scores one part of the rows, for a later job with `mode: merge`."
    default: ""
  results:
    description: For `merge` and `publish`, a folder with the results. Without it, they come from the artifacts.
    default: ""
  accept-label:
    description: The label by which a maintainer accepts a failing commit. Empty for none.
    default: ragas-accept
  upload-artifact:
    description: Whether to upload the reports and link to them. Shards and forks need it. Enterprise Server never does.
    default: "true"

outputs:
  verdict:
    description: "`pass`, `inconclusive`, `fail` or `error`."
    value: ${{ steps.publish.outputs.verdict }}
  scores:
    description: A JSON object with the mean of each metric.
    value: ${{ steps.publish.outputs.scores }}
  result-path:
    description: The path of result.json. The other reports lie beside it.
    value: ${{ steps.publish.outputs.result-path }}
  accepted:
    description: "`true` if the label let a failing commit pass, else `false`."
    value: ${{ steps.publish.outputs.accepted }}
  artifact-url:
    description: The address of the uploaded reports, or empty.
    value: ${{ steps.upload.outputs.artifact-url }}

# Variables are named INPUT_*, because the application is not given those.
runs:
  using: composite
  steps:
    - name: Install and prepare
      id: plan
      shell: bash
      run: |
        python=$(python3 -I "$GITHUB_ACTION_PATH/src/ragas_action/action/install.py")
        exec "$python" -I -m ragas_action.action prepare
      env:
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_RECORD: ${{ inputs.record }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_RESULTS: ${{ inputs.results }}
        INPUT_ACCEPT_LABEL: ${{ inputs.accept-label }}
        INPUT_UPLOAD_ARTIFACT: ${{ inputs.upload-artifact }}

    - name: Restore the base branch's cache
      if: steps.plan.outputs.base-key
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.plan.outputs.base-path }}
        key: ${{ steps.plan.outputs.base-key }}
        restore-keys: |
          ${{ steps.plan.outputs.base-key }}
          ${{ steps.plan.outputs.base-fallback }}

    - name: Restore the cache
      if: steps.plan.outputs.cache-key
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.plan.outputs.cache-path }}
        key: ${{ steps.plan.outputs.cache-key }}
        restore-keys: ${{ steps.plan.outputs.cache-fallback }}

    - name: Restore the local models
      if: steps.plan.outputs.model-key
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.plan.outputs.model-path }}
        key: ${{ steps.plan.outputs.model-key }}
        restore-keys: ${{ steps.plan.outputs.model-key }}

    - name: Download the results
      if: steps.plan.outputs.download-path
      continue-on-error: true # A missing result is published as an error.
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ steps.plan.outputs.download-name }}
        pattern: ${{ steps.plan.outputs.download-pattern }}
        path: ${{ steps.plan.outputs.download-path }}
        run-id: ${{ github.event.workflow_run.id || github.run_id }}
        # With no token, the step looks in its own run.
        github-token: ${{ steps.plan.outputs.download-name && github.event.workflow_run.id && inputs.github-token || '' }}

    - name: Evaluate
      id: evaluate
      shell: bash
      run: exec "$INPUT_PYTHON" -I -m ragas_action.action evaluate
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        HF_HUB_DISABLE_SHARED_BLOBS: "1" # Or a model's folder, which is what is cached, holds only links.
        INPUT_PYTHON: ${{ steps.plan.outputs.python }}
        INPUT_PLAN: ${{ steps.plan.outputs.plan }}

    - name: Save the cache
      if: always() && steps.plan.outputs.cache-key && steps.evaluate.outputs.cache-unchanged != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.plan.outputs.cache-path }}
        key: ${{ steps.plan.outputs.cache-key }}

    - name: Save the local models
      if: ${{ !cancelled() && steps.plan.outputs.model-key && steps.evaluate.outputs.new-model-key }}
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.plan.outputs.model-path }}
        key: ${{ steps.evaluate.outputs.new-model-key }}

    - name: Upload the reports
      id: upload
      if: ${{ !cancelled() && steps.plan.outputs.upload-name }}
      continue-on-error: true # A full quota must not change the verdict.
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.plan.outputs.upload-name }}
        path: ${{ steps.plan.outputs.upload-path }}
        include-hidden-files: true
        overwrite: true

    - name: Publish
      id: publish
      if: ${{ !cancelled() && steps.plan.outputs.plan }}
      shell: bash
      run: exec "$INPUT_PYTHON" -I -m ragas_action.action publish
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_PYTHON: ${{ steps.plan.outputs.python }}
        INPUT_PLAN: ${{ steps.plan.outputs.plan }}
        INPUT_ARTIFACT_URL: ${{ steps.upload.outputs.artifact-url }}

    - name: Report that the action could not start
      if: ${{ !cancelled() && !steps.plan.outputs.plan && github.event.pull_request && !inputs.shard }}
      shell: bash
      run: python3 -I -X utf8 "$GITHUB_ACTION_PATH/src/ragas_action/action/failed_start.py"
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_NAME: ${{ inputs.name }}

    - name: Gate
      if: steps.plan.outputs.gates != 'false'
      shell: bash
      run: exit "${INPUT_EXIT_CODE:-2}"
      env:
        INPUT_EXIT_CODE: ${{ steps.publish.outputs.exit-code }}
