; What a running tool hands approveEscalation to ask with: @method where its context is `this.ctx`, else @function.
; anchor: approveEscalation
((call_expression function: (identifier) @callee arguments: (arguments (object) @site @function))
 (#eq? @callee "approveEscalation")
 (#mentions? @site "approver")
 (#sees? @site "exec")
 (#sees? @site "ctx"))

((call_expression function: (identifier) @callee arguments: (arguments (object) @site @method))
 (#eq? @callee "approveEscalation")
 (#mentions? @site "approver")
 (#mentions? @site "ctx")
 (#sees? @site "exec")
 (#not-sees? @site "ctx"))
