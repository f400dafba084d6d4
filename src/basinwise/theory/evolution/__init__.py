"""Shir and Yehudayoff, "On the Statistical Learning Ability of ESs".

Throughout, J(x) = xᵀHx as in the slides, so the matrix of second derivatives is 2H, and points are drawn
from N(0, I). `lam` is the population size λ, and `mu` the number of winners μ.
"""
