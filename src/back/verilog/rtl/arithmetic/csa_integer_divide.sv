// The quotient (DIV) or the remainder (REM) of two integers, by restoring division.
//
// It divides the magnitudes, with one row of the array for each bit of the quotient. The quotient
// is rounded towards zero, so the remainder has the sign of the dividend.
module csa_integer_divide #(
    parameter csa_pkg::operation_t OPERATION = csa_pkg::DIV,
    parameter int WIDTH = 32,
    parameter logic SIGNED = 1'b1
) (
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic [WIDTH-1:0] result,
    output csa_pkg::fault_t  fault
);
  localparam logic [WIDTH-1:0] ONES = {WIDTH{1'b1}};
  localparam logic [WIDTH-1:0] MOST_NEGATIVE = ~(ONES >> 1);

  logic a_negative, b_negative;
  logic [WIDTH-1:0] dividend, divisor;
  assign a_negative = SIGNED && a[WIDTH-1];
  assign b_negative = SIGNED && b[WIDTH-1];
  assign dividend = a_negative ? -a : a;
  assign divisor = b_negative ? -b : b;

  // Each row brings down one bit of the dividend, and subtracts the divisor if it fits.
  logic [WIDTH-1:0] quotient, remainder;
  logic fits;
  always_comb begin
    quotient = '0;
    remainder = '0;
    for (int i = WIDTH - 1; i >= 0; i--) begin
      remainder = {remainder[WIDTH-2:0], dividend[i]};
      fits = !(remainder < divisor);
      quotient = {quotient[WIDTH-2:0], fits};
      remainder = fits ? remainder - divisor : remainder;
      // The remainder has no more bits than were brought down. The mask tells synthesis so, which
      // makes the array a triangle.
      remainder = remainder & (ONES >> i);
    end
  end

  logic negative;
  logic [WIDTH-1:0] magnitude;
  assign negative = OPERATION == csa_pkg::DIV ? a_negative != b_negative : a_negative;
  assign magnitude = OPERATION == csa_pkg::DIV ? quotient : remainder;
  assign result = negative ? -magnitude : magnitude;

  // The most negative integer divided by -1 is the one quotient that does not fit.
  logic overflows;
  assign overflows = SIGNED && OPERATION == csa_pkg::DIV && a == MOST_NEGATIVE && b == ONES;

  always_comb begin
    if (b == '0) fault = csa_pkg::DIVIDE_BY_ZERO;
    else if (overflows) fault = csa_pkg::OVERFLOW;
    else fault = csa_pkg::NO_FAULT;
  end
endmodule
