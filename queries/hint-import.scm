; The import of escalationHintMarker: the name if it has company, else the statement.
; anchor: escalationHintMarker
((named_imports (import_specifier) @site) @names
 (#eq? @site "escalationHintMarker")
 (#not-length? @names "1"))

((import_statement (import_clause (named_imports (import_specifier) @name) @names)) @site
 (#eq? @name "escalationHintMarker")
 (#length? @names "1"))
