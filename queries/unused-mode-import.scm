; The import of SandboxMode alone, in a file that takes `hints` and names the type nowhere else.
; anchor: hints
((program (import_statement (import_clause (named_imports (import_specifier) @name) @names)) @site) @file
 (#eq? @name "SandboxMode")
 (#length? @names "1")
 (#mentions? @file "hints")
 (#not-match? @file "(?s)\\bSandboxMode\\b.*\\bSandboxMode\\b"))
