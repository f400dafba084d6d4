"""Qian and Yu, "On Sampling-and-Classification Optimization in Discrete Domains".

The algorithms are strategies (`SAC`, `Racos`); here is what the paper proves and measures about them.
As there, the size of a set is its share of the whole space, and log is to base two.
"""
