; A defineTool call whose tool has the two escalation fields. Its options are @shell or @fs.
; anchor: defineTool
((call_expression function: (identifier) @callee arguments: (arguments (object) @shell)) @site
 (#eq? @callee "defineTool")
 (#mentions? @site "sandbox_permissions")
 (#mentions? @site "escalationModes")
 (#not-mentions? @site "schemaFields")
 (#sees? @site "ctx"))

((call_expression function: (identifier) @callee arguments: (arguments (object) @fs)) @site
 (#eq? @callee "defineTool")
 (#mentions? @site "schemaFields")
 (#sees? @site "sandbox")
 (#sees? @site "ctx"))
