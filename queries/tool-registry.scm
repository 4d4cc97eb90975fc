; The name of the class that presents tools to the model.
; anchor: class
((class_declaration name: (type_identifier) @site)
 (#any-of? @site "ToolRuntime" "ToolsService" "PtcExecutor" "PtcToolRegistry"))

((variable_declarator name: (identifier) @site value: (class))
 (#any-of? @site "ToolRuntime" "ToolsService" "PtcExecutor" "PtcToolRegistry"))
