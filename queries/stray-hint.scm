; A use of the escalation hint that does not go through denialHints.
; anchor: escalationHintMarker
((call_expression function: (identifier) @callee) @site
 (#eq? @callee "escalationHintMarker")
 (#not-in? @site "denialHints"))
