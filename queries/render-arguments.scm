; The first parameter of an output renderer that may teach escalation, if it can be named `args`.
; anchor: render
((pair
   key: (property_identifier) @key
   value: (arrow_function parameters: (formal_parameters (required_parameter pattern: (identifier) @site) @parameter) body: (_) @body))
 (#eq? @key "render")
 (#first? @parameter)
 (#mentions? @body "escalationModes" "escalationGuidance")
 (#renamable? @site @body "args"))

((method_definition
   name: (property_identifier) @key
   parameters: (formal_parameters (required_parameter pattern: (identifier) @site) @parameter)
   body: (_) @body)
 (#eq? @key "render")
 (#first? @parameter)
 (#mentions? @body "escalationModes" "escalationGuidance")
 (#renamable? @site @body "args"))
