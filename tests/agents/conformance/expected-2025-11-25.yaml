# What a file cannot express: a server's own requests, logging and completion.
server:
  - logging-set-level
  - completion-complete
  - tools-call-with-logging
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
