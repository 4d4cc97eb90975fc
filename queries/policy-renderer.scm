; The parameters of renderPolicyContext, and the @function itself.
; anchor: renderPolicyContext
((function_declaration name: (identifier) @name parameters: (formal_parameters) @site) @function
 (#eq? @name "renderPolicyContext"))
