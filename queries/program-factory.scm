; The two parameters of createRunCodeTool, and the two arguments that the registry gives it.
; anchor: createRunCodeTool
((function_declaration name: (identifier) @name parameters: (formal_parameters) @site @parameters)
 (#eq? @name "createRunCodeTool")
 (#length? @site "2"))

((call_expression function: (identifier) @name arguments: (arguments (this)) @site @arguments)
 (#eq? @name "createRunCodeTool")
 (#length? @site "2"))
