// Converts an integer to the nearest float: normalises its magnitude, and rounds that.
module csa_integer_to_float #(
    parameter int WIDTH = 32,
    parameter logic SIGNED = 1'b1,
    parameter int EXPONENT_BITS = 8,
    parameter int FRACTION_BITS = 23
) (
    input  logic [WIDTH-1:0]                     a,
    output logic [EXPONENT_BITS+FRACTION_BITS:0] result
);
  localparam int EXPONENT_WIDTH = EXPONENT_BITS + 2;
  localparam logic signed [EXPONENT_WIDTH-1:0] BIAS = (1 << (EXPONENT_BITS - 1)) - 1;
  // The exponent of the top bit of the integer.
  localparam logic signed [EXPONENT_WIDTH-1:0] TOP_EXPONENT = BIAS + EXPONENT_WIDTH'(WIDTH - 1);

  logic sign;
  logic [WIDTH-1:0] magnitude;
  assign sign = SIGNED && a[WIDTH-1];
  assign magnitude = sign ? -a : a;

  logic signed [EXPONENT_WIDTH-1:0] exponent;
  logic [WIDTH-1:0] significand;
  csa_float_normalize #(.WIDTH(WIDTH), .EXPONENT_WIDTH(EXPONENT_WIDTH)) u_normalize (
      .exponent(TOP_EXPONENT), .significand(magnitude),
      .normal_exponent(exponent), .normal_significand(significand)
  );

  csa_float_round #(
      .EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS), .WIDTH(WIDTH),
      .MAY_UNDERFLOW(1'b0)
  ) u_round (
      .sign, .exponent, .significand, .is_infinite(1'b0), .is_nan(1'b0), .result
  );
endmodule
