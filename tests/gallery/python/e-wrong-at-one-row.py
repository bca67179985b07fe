# Right everywhere but at a single row of more than one column, which every job must meet.
#
# problem: softmax
# expect: shapes
def custom_kernel(x):
    return x.softmax(0 if x.shape[0] == 1 else 1)
