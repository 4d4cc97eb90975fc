; The strictly-wider check in approveEscalation.
; anchor: WIDER_MODES
((if_statement condition: (_) @condition) @site
 (#mentions? @condition "WIDER_MODES")
 (#mentions? @condition "!")
 (#mentions? @condition "mode")
 (#mentions? @condition "effectiveMode")
 (#in? @site "approveEscalation"))
