// The paper's four gazetteer types, and the ATIS slots that hold such names.
{
  city: ['city_name'],
  airport: ['airport_name'],
  airline: ['airline_name'],
  airline_code: ['airline_code'],
}
