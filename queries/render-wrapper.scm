; The renderer through which defineTool calls the tool's own.
; anchor: userRender
((method_definition
   name: (property_identifier) @name
   parameters: (formal_parameters) @parameters
   body: (statement_block (return_statement (call_expression function: (identifier) @callee arguments: (arguments) @arguments)))) @site
 (#eq? @name "render")
 (#eq? @callee "userRender")
 (#length? @parameters "2")
 (#length? @arguments "2")
 (#in? @site "defineTool"))
