from mixladder.study.blocks.analyses import power_of


def build(stated, folder):
    return power_of(stated["power"])
