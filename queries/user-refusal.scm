; The message that approveEscalation throws for a rejected approval.
; anchor: throw
((throw_statement (new_expression arguments: (arguments (_) @site)))
 (#first? @site)
 (#in? @site "rejected")
 (#in? @site "approveEscalation")
 (#sees? @site "request")
 (#sees? @site "approval"))
