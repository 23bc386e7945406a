// Counts leading zeros by binary search. If `value` is zero, every bit of the count is set.
//
// Each stage finds one bit of the count, from the highest down: if that many of the top bits are
// all zero, it sets the bit and shifts them out.
module csa_leading_zeros #(
    parameter int WIDTH = 32
) (
    input  logic [WIDTH-1:0]         value,
    output logic [$clog2(WIDTH)-1:0] count
);
  logic [WIDTH-1:0] rest;

  always_comb begin
    rest = value;
    count = '0;
    for (int stage = $clog2(WIDTH) - 1; stage >= 0; stage--) begin
      if (rest >> (WIDTH - (1 << stage)) == '0) begin
        count[stage] = 1'b1;
        rest = rest << (1 << stage);
      end
    end
  end
endmodule
