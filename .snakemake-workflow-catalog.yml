usage:
  mandatory-flags:
    desc: Install mixladder beside Snakemake first. Without a study file, the default study runs.
    flags: --configfile study.yaml
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: false
