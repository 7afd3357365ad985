specificationVersion: jobtemplate-2023-09
name: cavok render
description: Renders a scene in shards, then joins their reports.
parameterDefinitions:
  - name: Scene
    type: PATH
    objectType: FILE
    dataFlow: IN
  - name: Output
    type: PATH
    objectType: DIRECTORY
    dataFlow: INOUT
  - name: Shards
    type: INT
    minValue: 1
    default: 8
  - name: Cavok
    description: The command that runs cavok on a worker.
    type: STRING
    default: cavok
steps:
  - name: Render
    parameterSpace:
      taskParameterDefinitions:
        - name: Shard
          type: INT
          range: "1-{{Param.Shards}}"
    script:
      actions:
        onRun:
          command: "{{Param.Cavok}}"
          args: [render, "{{Param.Scene}}", -o, "{{Param.Output}}/", --shard, "{{Task.Param.Shard}}/{{Param.Shards}}", --resume]
          # cavok finishes the frames under way and its report on SIGTERM.
          cancelation:
            mode: NOTIFY_THEN_TERMINATE
            notifyPeriodInSeconds: 60
  - name: Merge
    dependencies:
      - dependsOn: Render
    script:
      actions:
        onRun:
          command: "{{Param.Cavok}}"
          args: [merge, "{{Param.Output}}"]
