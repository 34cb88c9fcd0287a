# pyra_add_plugin(NAME SOURCE): builds one effect.
