from simulator.frontends.host import names

names.install()
