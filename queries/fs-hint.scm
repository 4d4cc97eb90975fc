; The hint line of the denial that mapError builds.
; anchor: escalationHintMarker
((template_string
   (escape_sequence) @newline
   .
   (template_substitution (call_expression function: (identifier) @callee) @site))
 (#eq? @callee "escalationHintMarker")
 (#in? @site "mapError"))
