; The declaration of the system-prompt/change event.
; anchor: system-prompt/change
((method_signature name: (string) @name) @site
 (#mentions? @name "system-prompt/change"))
