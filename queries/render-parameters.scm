; The two parameters of an output renderer that may teach escalation.
; anchor: escalation
((pair key: (property_identifier) @key value: (arrow_function parameters: (formal_parameters) @site body: (_) @body))
 (#eq? @key "render")
 (#length? @site "2")
 (#mentions? @body "escalationModes" "escalationGuidance"))

((method_definition name: (property_identifier) @key parameters: (formal_parameters) @site body: (_) @body)
 (#eq? @key "render")
 (#length? @site "2")
 (#mentions? @body "escalationModes" "escalationGuidance"))
