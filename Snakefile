include: "workflow/Snakefile"


workflow.default_target = "all"  # an included file's default does not carry over
