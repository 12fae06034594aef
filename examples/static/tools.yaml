version: 1
upstream: http://127.0.0.1:8081
service_name: recipes
usage: true
observe_early: true   # the page registers its tools in an inline script
