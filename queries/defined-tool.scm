; The definition that defineTool builds from its options.
; anchor: ToolArgsError
((object (method_definition name: (property_identifier) @name)) @site
 (#eq? @name "execute")
 (#mentions? @site "ToolArgsError")
 (#in? @site "defineTool")
 (#sees? @site "options"))
