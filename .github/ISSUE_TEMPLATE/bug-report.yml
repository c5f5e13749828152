name: Bug report
description: A wrong point, an error, a crash, or a model or GPU that is slow or does not work
body:
  - type: textarea
    id: problem
    attributes:
      label: What happened
      description: >-
        Give the call or command, what you expected, and what came. Issues are public, so check any screenshot or
        message for private details.
    validations:
      required: true
  - type: textarea
    id: report
    attributes:
      label: The report of vpsg check
      description: >-
        Run `npx vpsg check --report report.md` with the `--model`, `--profile` and `--device` that you use, and paste
        the file here. It is written even if the check fails, and it leaves out your paths, names and secrets.
        `--quick` makes the check shorter. If the problem does not depend on the model, `--model tiny` needs no
        download. If vpsg does not start at all, give your system, your version of Node and the error instead.
    validations:
      required: true
