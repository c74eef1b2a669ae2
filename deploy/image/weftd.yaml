# The image's settings. Mount your own file over /etc/weft/weftd.yaml.
demo: false
