; The function with which defineTool validates arguments.
; anchor: validateJsonSchemaValue
((variable_declarator name: (identifier) @name) @site
 (#eq? @name "validate")
 (#mentions? @site "validateJsonSchemaValue")
 (#in? @site "defineTool")
 (#sees? @site "options"))
