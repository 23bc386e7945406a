// Counts the leading zeros (CLZ), the trailing zeros (CTZ) or the ones (POPCOUNT) of an integer.
module csa_integer_count #(
    parameter csa_pkg::operation_t OPERATION = csa_pkg::CLZ,
    // A power of two.
    parameter int WIDTH = 32
) (
    input  logic [WIDTH-1:0] a,
    output logic [WIDTH-1:0] result
);
  localparam int COUNT_BITS = $clog2(WIDTH);

  if (OPERATION == csa_pkg::POPCOUNT) begin : g_ones
    // Synthesis makes this sum a tree of full adders.
    logic [COUNT_BITS:0] ones;
    always_comb begin
      ones = '0;
      for (int i = 0; i < WIDTH; i++) ones = ones + {{COUNT_BITS{1'b0}}, a[i]};
    end
    assign result = WIDTH'(ones);
  end else begin : g_zeros
    // The trailing zeros are the leading zeros of the bits in reverse order.
    logic [WIDTH-1:0] searched;
    if (OPERATION == csa_pkg::CTZ) begin : g_reverse
      always_comb begin
        for (int i = 0; i < WIDTH; i++) searched[i] = a[WIDTH-1-i];
      end
    end else begin : g_forward
      assign searched = a;
    end

    logic [COUNT_BITS-1:0] zeros;
    csa_leading_zeros #(.WIDTH(WIDTH)) u_zeros (.value(searched), .count(zeros));
    assign result = a == '0 ? WIDTH'(WIDTH) : WIDTH'(zeros);
  end
endmodule
