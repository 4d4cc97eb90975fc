; An early return of approveEscalation that lets the standing mode through.
; anchor: return
((if_statement
   condition: (parenthesized_expression (binary_expression left: (identifier) operator: "===" right: (identifier)) @test)
   consequence: (_) @then) @site
 (#mentions? @test "mode")
 (#mentions? @test "effectiveMode")
 (#mentions? @then "return")
 (#in? @site "approveEscalation"))

((return_statement (identifier) @mode) @site
 (#eq? @mode "effectiveMode")
 (#in? @site "WIDER_MODES")
 (#in? @site "approveEscalation"))
