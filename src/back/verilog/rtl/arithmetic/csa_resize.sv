// Changes the width of an integer: drops its upper bits, or extends it with its sign or with zeros.
module csa_resize #(
    parameter int FROM_WIDTH = 32,
    parameter int TO_WIDTH = 64,
    // Whether `a` is signed.
    parameter logic SIGNED = 1'b1
) (
    input  logic [FROM_WIDTH-1:0] a,
    output logic [TO_WIDTH-1:0]   result
);
  if (TO_WIDTH > FROM_WIDTH) begin : g_extend
    assign result = {{(TO_WIDTH - FROM_WIDTH) {SIGNED && a[FROM_WIDTH-1]}}, a};
  end else if (TO_WIDTH < FROM_WIDTH) begin : g_truncate
    logic [FROM_WIDTH-TO_WIDTH-1:0] unused_upper_bits;
    assign {unused_upper_bits, result} = a;
  end else begin : g_keep
    assign result = a;
  end
endmodule
