include: "workflow/Snakefile"


rule default:
    """Everything, as `all` is: the first rule of an included file is no default target."""
    input:
        rules.all.input,
    message:
        "Finishing"
