# The image's settings. Mount your own file over /etc/weft/weftd.yaml.
# With no routes, weftd is healthy but not ready.
demo: false
