; The parameters of `render` in the types of a tool's output.
; anchor: render
((method_signature name: (property_identifier) @name parameters: (formal_parameters) @site)
 (#eq? @name "render")
 (#length? @site "2")
 (#in? @site "ToolOutputDefinition" "DefineToolOptions"))
