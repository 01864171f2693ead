"""The runtimes that compute a pretrained model's vectors, behind one interface, and the choice among them."""
