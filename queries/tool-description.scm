; The call that builds a shell's description, with the @key that holds it.
; anchor: Description
((pair
   key: (property_identifier) @key
   value: (call_expression function: (identifier) @callee arguments: (arguments (identifier) @modes)) @site)
 (#eq? @key "description")
 (#eq? @callee "bashDescription")
 (#eq? @modes "escalationModes"))

((pair key: (property_identifier) @key value: (call_expression function: (identifier) @callee arguments: (arguments) @arguments) @site)
 (#eq? @key "description")
 (#eq? @callee "pwshDescription"))
