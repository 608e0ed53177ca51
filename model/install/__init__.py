"""InsTALL's multimodal language model. network.py joins the parts of its Figure 2."""
