"""The terminal app. It calls `actions` and shows the result.

`launcher` starts `app`, which holds the `screens`, lays `dialogs` over them, and is kept current by `live`. Both are
made of `widgets`, which show the lines and blocks from `render`. They all reach the app through `shell`.
"""
