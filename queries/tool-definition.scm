; The `output` member of ToolDefinition.
; anchor: output
((property_signature name: (property_identifier) @name) @site
 (#eq? @name "output")
 (#in? @site "ToolDefinition"))
