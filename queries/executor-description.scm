; The @parameters of an executor's `describe`, and the @arguments that the registry gives it.
; anchor: describe
((method_signature name: (property_identifier) @name parameters: (formal_parameters) @site @parameters)
 (#eq? @name "describe")
 (#length? @site "1")
 (#in? @site "ToolExecutor"))

((method_definition name: (property_identifier) @name parameters: (formal_parameters) @site @parameters)
 (#eq? @name "describe")
 (#length? @site "1")
 (#in? @site "PtcExecutor"))

((call_expression function: (member_expression property: (property_identifier) @name) arguments: (arguments) @site @arguments)
 (#eq? @name "describe")
 (#length? @site "1")
 (#in? @site "ToolsService"))
