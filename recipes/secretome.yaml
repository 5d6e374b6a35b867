# Which human proteins reach blood or urine, from their sequences. Give --folder if the public data are elsewhere.
folder: ../../shared/data
expression: reference/proteins/human.fasta.gz
method: secretome
models:
  - name: blood
    endpoint: secreted to blood
    clinical: reference/protein-atlas/secretome.csv.gz
    label: secretome_location
    set:
      positive: Secreted to blood
      labels_are: curated
      caveat: >-
        Labels: Human Protein Atlas 21.1 (CC BY-SA 3.0), curated from the literature. Sequences: Swiss-Prot of
        January 2014, one precursor a gene, for 92% of protein-coding genes.
  - name: plasma
    endpoint: detected in plasma
    clinical: reference/body-fluids/by_gene.csv.gz
    label: plasma_studies
    set:
      positive: [1, 2, 3, 4]
      labels_are: detected
      caveat: >-
        Labels: any of three PeptideAtlas builds and Geyer 2016, through PaxDb 5.0 (CC BY 4.0). Later builds include
        the earlier samples, and single spectra count. Sequences: Swiss-Prot of January 2014, one precursor a gene,
        for 92% of protein-coding genes.
  - name: urine
    endpoint: detected in urine
    clinical: reference/body-fluids/by_gene.csv.gz
    label: urine_studies
    set:
      positive: [1, 2]
      labels_are: detected
      caveat: >-
        Labels: either of two PeptideAtlas builds, through PaxDb 5.0 (CC BY 4.0). The later build includes the
        earlier samples, and single spectra count. Sequences: Swiss-Prot of January 2014, one precursor a gene, for
        92% of protein-coding genes.
