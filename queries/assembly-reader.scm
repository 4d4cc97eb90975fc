; The destructured assembly context of a registry callback that lists tools, and the callback's @first statement.
; anchor: scope
((arrow_function
   parameters: (formal_parameters (required_parameter pattern: (object_pattern) @site))
   body: (statement_block (_) @first) @body)
 (#mentions? @site "toolSet" "toolStep")
 (#mentions? @body "definitions" "projectToolSchema")
 (#not-mentions? @body "context")
 (#first? @first)
 (#in? @site "ToolsService"))
